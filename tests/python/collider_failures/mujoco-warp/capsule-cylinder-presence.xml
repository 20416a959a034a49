<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.776879966 -0.189096764 -0.199181855 -0.566592038">
      <geom name="a0" type="capsule" size="0.0305855889 0.0579183362 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.0364720598 -0.125701278 -0.0967969075" quat="0.201569661 0.583461463 0.764938116 -0.183880597">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.062532939 0.093682304 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
