<!-- A body without mass or children has its own place as the centre of its subtree. -->
<mujoco>
  <worldbody>
    <body>
      <joint type="ball"/>
      <geom size="0.1" pos="0 0 -0.1"/>
      <body name="tip" pos="0.1 0.2 -0.3"/>
    </body>
  </worldbody>
  <sensor>
    <subtreecom body="tip"/>
  </sensor>
</mujoco>
