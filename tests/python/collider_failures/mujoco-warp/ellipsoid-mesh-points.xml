<mujoco>
  <asset>
    <mesh name="b0" vertex="-0.0247823466 -2.12642509e-17 0.106295414 -0.0413039103 -4.74152103e-17 -0.076458104 0.0123911733 -0.0764961019 0.106295414 0.0123911733 0.0764961019 0.106295414 0.0206519552 0.127493501 -0.076458104 0.0206519552 -0.127493501 -0.076458104"/>
  </asset>
  <worldbody>
    <body pos="0.0380878486 -0.0755402595 0.0320423804" quat="0.377937317 -0.541480899 0.68140316 0.315676272">
      <geom name="a0" type="ellipsoid" size="0.0642951652 0.139607862 0.0937355831" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.27104494 -0.188024491 0.0286458023" quat="0.315347075 0.30442524 -0.402202725 -0.803812444">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="mesh" mesh="b0" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
