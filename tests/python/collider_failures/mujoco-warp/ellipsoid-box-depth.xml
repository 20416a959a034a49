<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.105029136 -0.67471385 -0.560176432 -0.468969643">
      <geom name="a0" type="ellipsoid" size="0.0369168371 0.138267934 0.0379878767" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.293557376 -0.0605757795 0.0326144025" quat="0.538785815 -0.0960027575 -0.531698048 -0.646367192">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0756936446 0.133094892 0.09162312" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
