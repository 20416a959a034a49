<!-- A capsule stands upright on a slope, so its axis gives the contact no tangent. -->
<mujoco>
  <worldbody>
    <geom type="plane" size="1 1 0.1" euler="15 0 0"/>
    <body pos="0 0 0.15">
      <joint type="ball" pos="0.2 0 0"/>
      <geom type="capsule" size="0.05 0.1"/>
    </body>
  </worldbody>
</mujoco>
