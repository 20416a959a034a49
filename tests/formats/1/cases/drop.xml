<mujoco>
  <option cone="elliptic"/>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body pos="0 0 0.06" euler="5 10 0">
      <freejoint/>
      <geom type="box" size="0.1 0.07 0.05"/>
      <body pos="0 0 0.1">
        <joint name="lid" axis="0 1 0" range="-1 1" frictionloss="0.01"/>
        <geom type="capsule" size="0.01" fromto="0 0 0 0.1 0 0"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="lid" gear="0.01"/></actuator>
</mujoco>
