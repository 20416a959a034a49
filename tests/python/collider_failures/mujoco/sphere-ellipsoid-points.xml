<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.196871892 -0.887151539 -0.0515499078 -0.414181322">
      <geom name="a0" type="sphere" size="0.0450386666 1 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.00676354347 0.0324237347 -0.043857675" quat="0.45100528 0.879763901 0.00570099382 -0.150257334">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0754516125 0.11343652 0.0975619629" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
