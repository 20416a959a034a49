<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.375406504 -0.869845212 -0.252793491 0.196302637">
      <geom name="a0" type="cylinder" size="0.052112624 0.0665499046 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.136140078 -0.0318105444 0.148035884" quat="0.786354899 0.410961539 0.102836765 0.449645609">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0625978708 0.134859651 0.0965608656" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
