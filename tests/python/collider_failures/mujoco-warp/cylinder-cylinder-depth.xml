<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.612814724 -0.178986132 0.422232926 0.643538177">
      <geom name="a0" type="cylinder" size="0.0815715939 0.184592068 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.067311421 0.143458471 -0.0628476813" quat="0.719175637 -0.442166358 -0.121381409 -0.522055387">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.0624414571 0.0817690343 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
