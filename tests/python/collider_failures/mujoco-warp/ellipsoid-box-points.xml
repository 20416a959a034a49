<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.0372344255 0.312646747 0.634233415 -0.706125736">
      <geom name="a0" type="ellipsoid" size="0.0369168371 0.138267934 0.0379878767" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.00668456359 -0.103283003 0.234330103" quat="0.303334355 -0.187207028 -0.0609082207 -0.932326138">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0756936446 0.133094892 0.09162312" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
