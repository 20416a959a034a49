<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0.231838718 -0.45298031 -0.271361858" quat="0.69718349 -0.0354048051 0.193489566 -0.689379036">
      <geom name="a0" type="ellipsoid" size="0.0787765533 0.150715649 0.0855243579" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.0373572744 -0.286271662 -0.317118585" quat="0.825763524 -0.244436651 0.502032995 -0.0795501322">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0461435243 0.197251469 0.0986494422" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
