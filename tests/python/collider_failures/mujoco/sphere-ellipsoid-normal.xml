<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.922147572 0.0839422792 0.00733281486 -0.377549738">
      <geom name="a0" type="sphere" size="0.0777282491 1 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.0196119696 -0.0236398205 -0.00344427768" quat="0.758008659 0.0561624877 0.0261578932 0.64929533">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0660541058 0.0690459684 0.0588095784" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
