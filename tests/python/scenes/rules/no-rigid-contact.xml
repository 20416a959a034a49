<!-- An explicit pair of two fixed geoms. -->
<mujoco>
  <worldbody>
    <geom name="floor" type="plane" size="1 1 0.1"/>
    <geom name="stone" size="0.1" pos="0 0 0.09"/>
    <body pos="0 0 1">
      <joint type="ball"/>
      <geom size="0.1" pos="0.1 0 0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="floor" geom2="stone"/>
  </contact>
</mujoco>
