<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.400396109 0.622223139 -0.269894421 0.61618042">
      <geom name="a0" type="capsule" size="0.0396895446 0.182922706 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.0113048423 0.195311531 -0.0047687958" quat="0.711117446 -0.217303142 -0.555311382 0.37245214">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0414460786 0.120861225 0.0965612009" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
