<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-0.0278290976 -0.0126784276 -0.00194937538" quat="0.338507265 -0.436117679 0.25879094 0.792616844">
      <geom name="a0" type="capsule" size="0.0910830274 0.140669227 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.124812745 0.118931659 0.234836653" quat="0.0084863035 0.199233532 0.624734342 -0.754944324">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0553126596 0.188385487 0.0437171385" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
