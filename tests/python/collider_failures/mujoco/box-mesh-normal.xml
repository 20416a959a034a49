<mujoco>
  <asset>
    <mesh name="b0" vertex="-1.61446482e-17 0.0992721394 0.084887065 0.0468311198 -0.0496360697 0.084887065 0.0468311198 -0.0496360697 -0.084887065 -1.61446482e-17 0.0992721394 -0.084887065 -0.0468311198 -0.0496360697 0.084887065 -0.0468311198 -0.0496360697 -0.084887065"/>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.0480629355 -0.0209521502 -0.995183408 0.0828306898">
      <geom name="a0" type="box" size="0.0954392925 0.0700067058 0.0382188112" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.137022346 -0.0219296571 -0.124519967" quat="0.0687867478 -0.153599575 -0.985541701 -0.0195745341">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="mesh" mesh="b0" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
