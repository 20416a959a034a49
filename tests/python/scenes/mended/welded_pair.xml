<!-- Two turning bodies are welded out of line, so the weld's rows have a slope in time. -->
<mujoco>
  <worldbody>
    <body name="left" euler="40 0 0">
      <joint type="ball"/>
      <geom size="0.1" contype="0" conaffinity="0"/>
    </body>
    <body name="right" euler="0 50 20">
      <joint type="ball"/>
      <geom size="0.1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <equality>
    <weld body1="left" body2="right" relpose="0 0 0 1 0 0 0"/>
  </equality>
  <keyframe>
    <key qvel="3 -2 4 5 6 -3"/>
  </keyframe>
</mujoco>
