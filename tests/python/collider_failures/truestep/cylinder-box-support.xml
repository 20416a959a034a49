<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0.0293817762 -0.0237665568 0.0240832828" quat="0.63138473 0.318360299 0.63138473 0.318360299">
      <geom name="a0" type="cylinder" size="0.0659998506 0.147928059 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.0982609242 0.114713639 0.0909732655" quat="0.315508068 0.000232928214 -4.27972736e-05 -0.948922873">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0971155167 0.101034716 0.00100000005" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
