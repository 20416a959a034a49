<!-- An explicit pair of two fixed geoms. MuJoCo 3.12 finds no island for it, and would stop. -->
<mujoco>
  <option>
    <flag island="disable"/>
  </option>
  <worldbody>
    <geom name="floor" type="plane" size="1 1 0.1"/>
    <geom name="stone" size="0.1" pos="0 0 0.09"/>
    <body pos="0 0 1">
      <joint type="ball"/>
      <geom size="0.1" pos="0.1 0 0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="floor" geom2="stone" condim="1"/>
  </contact>
</mujoco>
