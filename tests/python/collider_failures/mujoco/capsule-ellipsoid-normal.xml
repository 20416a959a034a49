<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.079212375 0.101610377 -0.905911446 -0.403392076">
      <geom name="a0" type="capsule" size="0.0430260822 0.190854624 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.11320623 -0.214014009 0.102032579" quat="0.000431472581 0.91009742 0.31933862 -0.264093399">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0757443309 0.146158651 0.0508032069" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
