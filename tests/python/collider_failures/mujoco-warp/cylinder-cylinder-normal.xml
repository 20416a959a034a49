<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0.0639293939 -0.246711016 -0.182666272" quat="0.576918364 -0.165704295 -0.38943246 -0.698605478">
      <geom name="a0" type="cylinder" size="0.0907484144 0.19325763 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.0365417786 -0.167650357 0.186716661" quat="-0 -0.86403507 -0.503431618 -0">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.0343466252 0.175761417 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
