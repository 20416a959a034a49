<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.50042522 -0.4803119 -0.525472343 -0.492700636">
      <geom name="a0" type="capsule" size="0.0396895446 0.182922706 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.100503288 0.217586815 0.0958701596" quat="0.590692043 -0.214320272 -0.4206613 0.654365242">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0414460786 0.120861225 0.0965612009" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
