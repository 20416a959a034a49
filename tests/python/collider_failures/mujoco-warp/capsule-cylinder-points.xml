<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="-0.398560435 0.5840801 0.398560435 -0.5840801">
      <geom name="a0" type="capsule" size="0.0468792543 0.0741513148 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0 -3.46944695e-18 0.102504022" quat="0.243421733 0.596856177 0.379160553 0.663886905">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.0556552634 0.0921230912 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
