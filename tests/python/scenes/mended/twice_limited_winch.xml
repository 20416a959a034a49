<!-- The tendon's limit on its actuators' force comes first, and each actuator's own limit after it. -->
<mujoco>
  <worldbody>
    <site name="anchor" pos="0.3 0 0"/>
    <body>
      <joint type="ball"/>
      <geom size="0.1" pos="0 0 -0.2"/>
      <site name="hook" pos="0 0 -0.2"/>
    </body>
  </worldbody>
  <tendon>
    <spatial name="rope" actuatorfrclimited="true" actuatorfrcrange="-3 3">
      <site site="anchor"/>
      <site site="hook"/>
    </spatial>
  </tendon>
  <actuator>
    <motor tendon="rope" forcerange="-1 1" ctrlrange="7 9"/>
    <motor tendon="rope" ctrlrange="3 5"/>
  </actuator>
  <keyframe>
    <key ctrl="8 4"/>
  </keyframe>
</mujoco>
