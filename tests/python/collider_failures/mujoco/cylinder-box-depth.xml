<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0.382024676 0.620155394 0.456180394" quat="0.749330044 0.0478895344 0.317945272 0.578897119">
      <geom name="a0" type="cylinder" size="0.0827395022 0.0519150533 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.370109469 0.492272556 0.273274094" quat="0.158308953 0.589719832 0.691523433 0.385958761">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0659480616 0.119537652 0.0716412663" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
