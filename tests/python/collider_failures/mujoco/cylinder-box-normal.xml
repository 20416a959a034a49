<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-0.014036255 0.000982836005 -0.0124174794" quat="0.212278068 0.780176818 -0.320438951 -0.493539274">
      <geom name="a0" type="cylinder" size="0.0503740795 0.11935059 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.226877615 -0.0452023186 0.186528265" quat="0.320948511 0.691630185 0.255843759 -0.594292641">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0752672777 0.159276575 0.074754566" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0.015625"/>
  </contact>
</mujoco>
