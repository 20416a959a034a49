<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-16.5908794 -66.1830673 -21.9979115" quat="0.548601687 0.135930941 -0.693918407 -0.446134746">
      <geom name="a0" type="ellipsoid" size="0.0891007781 0.104335971 0.0521199629" contype="0" conaffinity="0"/>
    </body>
    <body pos="-16.567009 -66.1831512 -21.9468746" quat="0.668630064 -0.386277646 0.594379008 0.224581838">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0522766151 0.0874316767 0.0347282961" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
