<!-- A sphere touches a capsule of 4 mm near its end, where a guard of 1e-6 on the squared length shows. -->
<mujoco>
  <worldbody>
    <geom type="capsule" size="0.001" fromto="-0.002 0 0 0.002 0 0"/>
    <body pos="0.0015 0 0.0019">
      <joint type="ball" pos="0 0.01 0" armature="1e-6"/>
      <geom size="0.001"/>
    </body>
  </worldbody>
</mujoco>
