apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "operator.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "operator.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "operator.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "operator.serviceAccount" . }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: operator
          {{- with .Values.image }}
          {{- if and (regexMatch ":[^/]*$" .repository) (not .digest) }}
          {{- fail (printf "image.repository %q must not end in a tag or a digest; set image.tag or image.digest" .repository) }}
          {{- end }}
          image: {{ ternary (printf "%s:%s" .repository (.tag | default $.Chart.AppVersion)) (printf "%s@%s" .repository .digest) (empty .digest) | quote }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - run
            {{- /* Even with one replica, since a rolling update runs two. */}}
            - --leader-elect
            - --log-level={{ .Values.logLevel }}
            {{- with .Values.labelSelector }}
            - {{ printf "--label-selector=%s" . | quote }}
            {{- end }}
            {{- if not (include "operator.hasDiscovery" .) }}
            - --discovery=false
            {{- end }}
            {{- if .Values.dryRun }}
            - --dry-run
            {{- end }}
          {{- with .Values.watchNamespaces }}
          env:
            - name: WATCH_NAMESPACE
              value: {{ join "," . | quote }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: 8080
              protocol: TCP
            - name: probes
              containerPort: 8081
              protocol: TCP
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            initialDelaySeconds: 10
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "operator.selectorLabels" . | nindent 20 }}
        {{- end }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
