<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.602499902 -0.518986523 0.0320511498 -0.605491161">
      <geom name="a0" type="capsule" size="0.0717880502 0.177424833 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.259777814 -0.0545764789 0.0592307076" quat="0.0331732035 0.380198568 -0.17296049 -0.907983065">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.0318418369 0.133378342 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
