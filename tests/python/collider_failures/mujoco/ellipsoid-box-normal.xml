<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.504481196 -0.215443581 0.649918139 0.52601248">
      <geom name="a0" type="ellipsoid" size="0.0829102844 0.109133162 0.043052461" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.228905484 -0.0231644232 0.132608876" quat="0.832511902 -0.188142926 0.345183522 -0.390351802">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0655259937 0.161203429 0.0519644395" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
