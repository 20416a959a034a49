<!-- Two boxes that overlap by 5 cm. -->
<mujoco model="merged_boxes">
  <worldbody>
    <geom type="box" size="0.04 0.04 0.1" pos="-0.0576892 -0.0293165 -0.6773184" quat="0.9743374 -0.0583841 -0.1111602 0.1868192"/>
    <body pos="-0.0030995 -0.0012882 -0.8177764" quat="0.2944867 0.2770798 0.3038915 0.8626438">
      <freejoint/><geom type="box" size="0.03 0.08 0.12"/>
    </body>
  </worldbody>
</mujoco>
