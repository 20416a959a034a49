<!-- A motor between two turned sites, on turned bodies. -->
<mujoco>
  <worldbody>
    <body euler="0 0 40">
      <site name="base" euler="30 0 0"/>
    </body>
    <body euler="20 0 0">
      <joint type="ball"/>
      <geom size="0.1"/>
      <site name="hand" euler="0 50 0"/>
    </body>
  </worldbody>
  <actuator>
    <motor site="hand" refsite="base" gear="0 0 0 0 1 0"/>
  </actuator>
</mujoco>
