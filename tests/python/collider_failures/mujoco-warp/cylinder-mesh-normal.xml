<mujoco>
  <asset>
    <mesh name="b0" vertex="-0.0454184078 0.0917101353 4.71014012e-17 0.0227092039 0.0917101353 -0.146128878 0.0227092039 -0.0917101353 -0.146128878 -0.0454184078 -0.0917101353 4.71014012e-17 0.0227092039 0.0917101353 0.146128878 0.0227092039 -0.0917101353 0.146128878"/>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.603741765 0.166360393 -0.633364797 0.454608798">
      <geom name="a0" type="cylinder" size="0.0476841442 0.175595507 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.133149385 -0.164745778 0.155257434" quat="0.0395525619 0.503979743 -0.495988309 -0.705999732">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="mesh" mesh="b0" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
