<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-0.0379162654 0.0622054189 0.0643897057" quat="0.292774409 -0.271643847 -0.852736354 0.336650401">
      <geom name="a0" type="capsule" size="0.0717880502 0.177424833 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.0711082667 -0.0682407245 -0.12968111" quat="0.325937629 -0.52559948 0.45565635 0.640224278">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.0318418369 0.133378342 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
