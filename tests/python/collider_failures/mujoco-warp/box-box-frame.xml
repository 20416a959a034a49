<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-0.0150548751 -0.00658230344 0.0109278532" quat="0.193628743 0.904191136 0.217852071 -0.31222868">
      <geom name="a0" type="box" size="0.077924557 0.154788673 0.0754870921" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.0883839056 -0.25161919 0.00204402581" quat="0.0770810097 -0.486438245 -0.798319519 0.346586645">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0999713093 0.056407921 0.0467455685" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
