<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.31577006 0.591468155 0.643568218 0.369154006">
      <geom name="a0" type="cylinder" size="0.0824795961 0.182795539 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.27526927 0.0331762098 -0.172394678" quat="0.533737719 -0.650514185 -0.515685856 -0.161317885">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0974517837 0.14369145 0.0871947631" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
