<!-- Two parallel capsules, one of which overhangs the other. -->
<mujoco>
  <worldbody>
    <geom type="capsule" size="0.05" fromto="-0.2 0 0 0.2 0 0"/>
    <body pos="0.3 0 0.099">
      <joint type="slide"/>
      <geom type="capsule" size="0.05" fromto="-0.2 0 0 0.2 0 0.00002"/>
    </body>
  </worldbody>
</mujoco>
