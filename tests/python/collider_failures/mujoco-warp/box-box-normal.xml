<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.263764054 0.839456499 -0.436136037 -0.188485205">
      <geom name="a0" type="box" size="0.0726852417 0.104731776 0.0957651585" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.148902893 0.19342114 -0.189901829" quat="0.203880712 0.925415814 -0.196233079 -0.252053201">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0759259611 0.185042962 0.0307192858" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
