<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-0.0605915487 -0.185829401 0.0988718569" quat="0.872378349 -0.160235941 0.43958208 0.141591191">
      <geom name="a0" type="cylinder" size="15.3096342 13.0343142 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-10.4496098 -6.66139698 -5.25929403" quat="0.0313215405 0.399873763 0.242915496 0.883239508">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.0347167812 0.0920637324 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
