<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0.327308655 0.53408277 0.197858661" quat="0.436916173 0.257987976 -0.267187119 -0.81924206">
      <geom name="a0" type="cylinder" size="0.0560028404 0.0997591019 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.293797284 0.546587408 0.39009586" quat="0.257105231 0.222055197 -0.908116102 -0.24477233">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.0598974191 0.0559763461 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0.015625"/>
  </contact>
</mujoco>
