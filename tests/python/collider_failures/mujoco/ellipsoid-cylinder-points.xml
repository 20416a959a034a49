<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.166662693 0.271623254 -0.652855873 0.687185228">
      <geom name="a0" type="ellipsoid" size="0.0493987016 0.16796352 0.0770393983" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.0420976207 0.0138002718 0.0930847526" quat="0.286044598 0.646667182 0.286044598 0.646667182">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.0317588709 0.0533226989 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
