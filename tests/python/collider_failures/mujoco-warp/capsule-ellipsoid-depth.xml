<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-0.00634098286 0.000519407506 0.00852165185" quat="0.826693416 -0.350962818 -0.439769715 -0.002378223">
      <geom name="a0" type="capsule" size="0.0742923543 0.128674597 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.0451314487 -0.0964830518 0.103962578" quat="0.105339639 0.712481856 0.598421156 -0.350949138">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0668092966 0.0824836716 0.0743303746" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
