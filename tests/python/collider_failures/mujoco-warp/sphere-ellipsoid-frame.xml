<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.217195749 -0.789778054 0.413930714 0.397162437">
      <geom name="a0" type="sphere" size="0.0616495982 1 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.0647807643 0.0886832252 0.117745787" quat="0.704587221 -0.206040174 -0.418750048 0.534558415">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0864433199 0.134943336 0.030392725" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
