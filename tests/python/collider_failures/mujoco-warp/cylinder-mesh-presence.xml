<mujoco>
  <asset>
    <mesh name="b0" vertex="-0.0454184078 0.0917101353 4.71014012e-17 0.0227092039 0.0917101353 -0.146128878 0.0227092039 -0.0917101353 -0.146128878 -0.0454184078 -0.0917101353 4.71014012e-17 0.0227092039 0.0917101353 0.146128878 0.0227092039 -0.0917101353 0.146128878"/>
  </asset>
  <worldbody>
    <body pos="-0.023165727 0.0391466655 0.00749801612" quat="0.54689014 -0.808407307 0.122100763 0.180222541">
      <geom name="a0" type="cylinder" size="0.0476841442 0.175595507 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.21971342 -0.0391706303 0.0253778696" quat="0.605576932 0.163918212 0.778554797 0.0161184054">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="mesh" mesh="b0" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
