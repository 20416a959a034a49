<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0.0728757381 0.0740706846 -0.0505769402" quat="0.121568091 0.940843999 -0.288851887 0.128834665">
      <geom name="a0" type="capsule" size="0.0396895446 0.182922706 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.0530785508 0.176044673 0.255420983" quat="0.499850124 -0.370022029 -0.0958736166 0.777201235">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0414460786 0.120861225 0.0965612009" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
