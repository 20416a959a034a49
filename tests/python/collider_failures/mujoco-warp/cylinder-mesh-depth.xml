<mujoco>
  <asset>
    <mesh name="b0" vertex="-0.0454184078 0.0917101353 4.71014012e-17 0.0227092039 0.0917101353 -0.146128878 0.0227092039 -0.0917101353 -0.146128878 -0.0454184078 -0.0917101353 4.71014012e-17 0.0227092039 0.0917101353 0.146128878 0.0227092039 -0.0917101353 0.146128878"/>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.881302536 0.238808662 0.281023353 0.295469403">
      <geom name="a0" type="cylinder" size="0.0476841442 0.175595507 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.187953368 -0.0768046752 -0.0870786309" quat="0.029357804 -0.0420834795 0.215334445 0.975191355">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="mesh" mesh="b0" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
