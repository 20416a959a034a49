<!-- A damped cable that is just taut, and slackens fast. -->
<mujoco>
  <worldbody>
    <site name="anchor" pos="0 0 1"/>
    <body>
      <joint type="slide"/>
      <geom size="0.1"/>
      <site name="hook"/>
    </body>
  </worldbody>
  <tendon>
    <spatial stiffness="10" damping="5" springlength="0 0.99">
      <site site="anchor"/>
      <site site="hook"/>
    </spatial>
  </tendon>
  <keyframe>
    <key qvel="1"/>
  </keyframe>
</mujoco>
