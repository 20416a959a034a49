<!-- Under --randomize each of the three dofs of this joint gets a damping of its own. -->
<mujoco>
  <worldbody>
    <body>
      <joint type="ball" damping="2"/>
      <geom size="0.1" pos="0 0 -0.1"/>
    </body>
  </worldbody>
  <keyframe>
    <key qvel="1 2 3"/>
  </keyframe>
</mujoco>
