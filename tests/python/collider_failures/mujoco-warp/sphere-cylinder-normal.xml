<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-39.9521942 250.68866 151.12355" quat="0.590026975 0.122617297 0.427482575 0.673863351">
      <geom name="a0" type="sphere" size="0.0338792317 1 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-39.9359665 250.704239 151.094467" quat="0.302795261 -0.852727354 0.410359263 -0.113032609">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.0758138224 0.118236758 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
