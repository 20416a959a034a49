<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.643445969 0.577159882 0.40851742 -0.293218821">
      <geom name="a0" type="ellipsoid" size="0.0330575928 0.100974999 0.0794543847" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.132152319 -0.00450870348 0.166479185" quat="0.197887048 0.665346146 0.00727332197 0.71979326">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.0997507721 0.0796202198 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
