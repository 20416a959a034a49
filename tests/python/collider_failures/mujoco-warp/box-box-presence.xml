<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-0.121341839 -0.59255743 -0.402991086" quat="0 0 0.522939622 0.852369726">
      <geom name="a0" type="box" size="0.0806431547 0.142447576 0.0999179557" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.121341839 -0.629205287 -0.0678835511" quat="0 0 0.295418411 0.955367982">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0806431547 0.142447576 0.0999179557" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
