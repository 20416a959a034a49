<!-- A cube that stands on one of its edges, on a larger one. -->
<mujoco model="edge_on_face">
  <worldbody>
    <geom type="box" size="0.3 0.3 0.1"/>
    <body pos="0 0 0.234" euler="30 0 0"><freejoint/><geom type="box" size="0.1 0.1 0.1"/></body>
  </worldbody>
</mujoco>
