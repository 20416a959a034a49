<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.688049555 0.16305767 -0.688049555 -0.16305767">
      <geom name="a0" type="capsule" size="0.0375190414 0.112452015 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.00773444353 0.164952993 0.12585631" quat="0.669157028 -0.228536427 0.669157028 0.228536427">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0885172486 0.177259207 0.0710836947" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
