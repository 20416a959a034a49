<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0.00860007852 0.0149638224 0.0550920665" quat="0.304369509 -0.876969159 0.366477072 0.0630781278">
      <geom name="a0" type="cylinder" size="0.0659998506 0.147928059 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.10710939 0.0557138324 0.275637597" quat="0.251802385 0.820746362 0.195068672 -0.474256456">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0971155167 0.101034716 0.00100000005" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
